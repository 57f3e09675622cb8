// What page_data.cpp writes. Nodes, kernels, boxes, passes and lines are known by their positions.

interface Report {
  model: string;
  version: string;
  options: string;
  nodes: { name: string; operator: string }[];
  /** What a kernel's `cost` counts, if it was measured. */
  unit?: "seconds" | "instructions";
  functions: ModelFunction[];
}

interface ModelFunction {
  name: string;
  before: Drawing;
  after: Drawing;
  kernels: Kernel[];
  arena: Arena;
  operations: number;
  weightBytes: number;
  stateBytes: number;
}

interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  /** From, to, and then the x and y of each point of the curves, if there are any. */
  arrows: number[][];
}

interface Box {
  /** Left, top, width and height. */
  at: number[];
  title: string;
  type: string;
  /** The name of an input or output. */
  port?: string;
  nodes: number[];
  kernel: number;
  group: number;
}

interface Kernel {
  kind: string;
  nodes: number[];
  step: number;
  type: string;
  /** How it runs: `in place`, say. */
  manner: string;
  operations: number;
  bytes: number;
  cost?: number;
}

interface Arena {
  bytes: number;
  /** For each step, the bytes that are alive. */
  use: number[];
  blocks: Block[];
}

interface Block {
  title: string;
  isScratch: boolean;
  offset: number;
  bytes: number;
  first: number;
  last: number;
  writers: number[];
  readers: number[];
}

/** The bulk of a function's data, which is compressed. */
interface Details {
  lines: Line[];
  passes: Pass[];
  /** For each node. */
  stories: StoryEvent[][];
  sources: string[];
  /** For each kernel. It is -1 for one that needs no code. */
  sourceOf: number[];
}

interface Line {
  text: string;
  /** Absent in a line that goes on from the one before. */
  nodes?: number[];
  isStep?: boolean;
}

interface Pass {
  name: string;
  summary: string;
  isProgram: boolean;
  /** Pairs of a first line and a count. */
  runs: number[];
}

interface StoryEvent {
  pass: number;
  text: string;
  isDecision: boolean;
}

// What the page itself keeps.

/** A number is -1 where nothing is chosen. */
interface State {
  function: number;
  tab: number;
  node: number;
  kernel: number;
  pass: number;
}

interface View {
  element: HTMLElement;
  /** Brings it in line with the state. */
  show(): void;
}

/** TypeScript 4.8 does not know it yet. */
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
