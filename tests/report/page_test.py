"""Uses the page of `ingot report` as a person would."""

import json
import subprocess
import unittest
import xml.etree.ElementTree as ET

from selenium.webdriver import ActionChains, Keys

from browser import SAMPLES, PageTest, ingot

DIGITS = SAMPLES / "digits" / "model.onnx"
GESTURES = SAMPLES / "gestures" / "model.tflite"
TABS = ["Graph", "Passes", "Arena", "Kernels"]
AWKWARD = [
    "</script><b id=bold>text</b>",
    "<!-- <script> <img src=none>",
    'a "quote" \\N \\l &amp; ${x} */ \\',
    "naïve 層\u2028",
]

LOOP = """ingot-ir 1
input %x: f32[8] "x"
input %c: bool[] "c"
%y: f32[8] = loop $t to 3 (%x) from "repeat" { |%v: f32[8]|
  %w: f32[8] = if %c from "choose" {
    %a: f32[8] = exp %v from "then"
    yield (%a)
  } {
    yield (%v)
  }
  yield (%w)
}
output %y "y"
"""


def blocks(count: int) -> str:
    """Four nodes a block: a product, its activation, a mask that all blocks share, and a residual."""
    lines = ["ingot-ir 1", 'input %x0: f32[16, 16] "x"', 'input %w: f32[16, 16] "w"', 'input %m: f32[16] "mask"']
    for k in range(count):
        lines += [
            f'%p{k}: f32[16, 16] = contract over [16] %x{k}[i0, r0], %w[r0, i1] from "block{k}/product"',
            f'%a{k}: f32[16, 16] = tanh %p{k} from "block{k}/activation"',
            f'%m{k}: f32[16, 16] = mul %a{k}, %m from "block{k}/mask"',
            f'%x{k + 1}: f32[16, 16] = add %m{k}, %x{k} from "block{k}/residual"',
        ]
    return "\n".join([*lines, f'output %x{count} "y"'])


def quoted(name: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in name.encode()) + '"'


def awkward_chain() -> str:
    nodes = [f"%{k + 1}: f32[4] = exp %{k} from {quoted(name)}" for k, name in enumerate(AWKWARD)]
    first, last = f"input %0: f32[4] {quoted(AWKWARD[0])}", f"output %{len(nodes)} {quoted(AWKWARD[1])}"
    return "\n".join(["ingot-ir 1", first, *nodes, last])


class Report(PageTest):
    def assert_followed(self, node: str, kernel: int) -> None:
        self.assertEqual(self.texts(".panel h2"), [node])
        self.show("Graph")
        before, after = self.all(".box.chosen")
        self.assertTrue(self.is_in_sight(before) and self.is_in_sight(after))
        self.assertIn(node, before.text)
        self.assertIn(f"{kernel} matmul", after.text)
        self.show("Passes")
        for change in ["removed", "added"]:
            self.assertTrue(self.is_in_sight(self.find(f".passes .row.followed.{change}", f'"{node}"')), change)
        self.show("Arena")
        self.assertEqual(len(self.all(".block.chosen")), 1)
        self.show("Kernels")
        self.assertTrue(self.is_in_sight(self.find(".table .row.chosen", node)))
        self.assertTrue(self.is_in_sight(self.find(".source .row", "INGOT_KERNEL")))

    def test_a_click_follows_a_node_through_every_view(self) -> None:
        self.open(self.model(blocks(3)))
        self.assertEqual(len(self.all(".group")), 3)
        self.find(".box", "block1/activation").click()
        self.assert_followed("block1/activation", 1)
        self.assertIn("joined it with", self.find(".story").text)
        self.find(".table .row", "block0/").click()
        self.assert_followed("block0/residual", 0)

    def test_the_arena_and_the_ir_choose_too_and_the_browser_goes_back(self) -> None:
        self.open(self.model(blocks(3)))
        self.show("Arena")
        self.all(".block")[-1].click()
        self.find(".card h3", "Kernel 1")
        self.show("Passes")
        self.find(".passes .row.removed", '"block1/mask"').click()
        self.find(".panel h2", "block1/mask")
        self.browser.back()
        self.find(".panel h2", "block1/residual")
        self.browser.refresh()
        self.find(".passes .row.followed", '"block1/residual"')

    def test_a_diff_holds_only_what_the_pass_changed(self) -> None:
        spare = '%u: f32[16, 16] = exp %x0 from "spare"\n%p0:'
        self.open(self.model(blocks(3).replace("%p0:", spare)))
        self.search("spare" + Keys.ENTER)
        self.find(".story button", "dead-code").click()
        self.assertEqual(self.texts(".removed code"), ['%3: f32[16, 16] = exp %0 from "spare"'])
        self.assertEqual(self.texts(".added"), [])
        self.find(".gap", "unchanged lines")
        self.find(".passes input").click()
        self.assertEqual(len(self.all(".passes .row")), 18)

    def test_the_page_agrees_with_the_other_commands(self) -> None:
        self.open(DIGITS, "--target", "portable")
        facts = json.loads(ingot("inspect", DIGITS, "--json", "--target", "portable"))
        ingot("compile", DIGITS, "-o", self.folder, "--dump-ir", self.folder, "--target", "portable")
        self.browser.execute_script("document.body.style.height = '20000px'")
        self.show("Passes")
        self.find(".pass", "plan-arena").click()
        self.find(".passes input").click()
        dump = next(self.folder.glob("*plan-arena.txt")).read_text().splitlines()
        steps, lines = (self.texts(f".passes .row:not(.removed) {part}") for part in [".gutter", "code"])
        self.assertEqual([f"{step}: {line}" if step else line for step, line in zip(steps, lines, strict=True)], dump)
        self.show("Arena")
        self.assertIn(f"{facts['arena_bytes']:,} bytes", self.find(".arena .toolbar").text)
        self.show("Kernels")
        self.assertEqual(self.texts(".table .row b"), [kernel["kind"] for kernel in facts["kernels"]])
        self.find(".table .row", "matmul").click()
        source = "\n".join(self.texts(".source code"))
        self.assertIn("for (", source)
        self.assertIn(source, (self.folder / "model.cpp").read_text())

    def test_times_are_there_when_asked_for_and_sort(self) -> None:
        self.open(DIGITS)
        self.show("Kernels")
        self.assertNotIn("Time", self.texts(".titles button"))
        self.open(DIGITS, "--profile", "--seconds", "0.02")
        self.find(".box", "Gemm").click()
        for tab in TABS:
            self.show(tab)
            self.photograph(f"digits-{tab.lower()}")
        self.find(".titles button", "Time").click()
        shares = [float(text.rstrip("%")) for text in self.texts(".share")]
        self.assertEqual(shares, sorted(shares, reverse=True))
        self.assertAlmostEqual(sum(shares), 100, delta=1)

    def test_names_stay_text(self) -> None:
        self.open(self.model(awkward_chain()))
        self.assertEqual(self.texts(".nodes .name"), AWKWARD)
        for k, name in enumerate(AWKWARD):
            self.all(".nodes .row")[k].click()
            self.assertEqual(self.texts(".panel h2"), [name])
        for tab in TABS:
            self.show(tab)
        self.assertEqual(self.all("#bold, img"), [])

    def test_names_stay_text_in_dot(self) -> None:
        ingot("inspect", self.model(awkward_chain()), "--dump-ir", self.folder, "--dump-dot")
        for dump in ["00-read.dot", "*plan-arena.dot"]:
            svg = subprocess.run(["dot", "-Tsvg", next(self.folder.glob(dump))], check=True, stdout=subprocess.PIPE)
            labels = [text.text for text in ET.fromstring(svg.stdout).iterfind(".//{*}text")]
            self.assertIn('"</script><b id=bold>text</b>"', labels)
            self.assertIn(r'"a \22quote\22 \5CN \5Cl &amp; ${x} */ \5C"', labels)

    def test_two_thousand_nodes_are_searched_and_drawn_in_part(self) -> None:
        quarter = self.open(self.model(blocks(125))).stat().st_size
        self.assertLess(self.open(self.model(blocks(500))).stat().st_size, min(4 * quarter, 600 * 2000))
        self.search("TANH block437")
        self.assertEqual(self.texts(".count, .nodes .name"), ["1 of 2,000 nodes", "block437/activation"])
        self.search("block437/a" + Keys.ENTER)
        self.assert_followed("block437/activation", 437)
        self.assertLess(len(self.all(".box, .row")), 300)
        for tab in TABS:
            self.show(tab)
            self.photograph(f"large-{tab.lower()}")

    def test_the_graph_is_dragged_and_zoomed(self) -> None:
        self.open(self.model(blocks(20)))
        box, canvas = self.find(".box", "block1/product"), self.find(".canvas")
        widths = ".map((it) => it.getBoundingClientRect().width)"
        width = self.query(".box", widths)[0]
        ActionChains(self.browser).click_and_hold(box).move_by_offset(0, -20).move_by_offset(0, -80).release().perform()
        self.assertEqual(canvas.get_property("scrollTop"), 100)
        self.assertEqual(self.all(".panel h2"), [])
        self.find(".toolbar button", "+").click()
        self.assertAlmostEqual(self.query(".box", widths)[0], 1.4 * width, delta=1)

    def test_a_gradient_has_a_second_function(self) -> None:
        self.open(DIGITS, "--grad", "hidden_*")
        self.find(".box", "Relu").click()
        self.show("Kernels")
        forward = self.texts(".view:not([hidden]) .table .row")
        self.find("option", "backward").click()
        self.assertGreater(len(self.texts(".view:not([hidden]) .table .row")), len(forward))
        self.find(".view:not([hidden]) .source .row", "INGOT_KERNEL")

    def test_every_view_opens_for_other_kinds_of_program(self) -> None:
        for model, flags, word in [
            (GESTURES, ["--target", "cortex-m4", "--io-in-arena"], "CONV_2D"),
            (SAMPLES / "denoise" / "model.onnx", ["--stream", "samples=64"], "next state"),
            (SAMPLES / "policy" / "model.onnx", ["--target", "cuda", "--dim", "carts=1..32"], "matmul"),
            (LOOP, ["-O0"], "end loop"),
            ('ingot-ir 1\ninput %0: f32[0] "x"\noutput %0 "y"', [], "output"),
        ]:
            with self.subTest(flags=flags):
                page = self.open(self.model(model) if isinstance(model, str) else model, *flags)
                self.assertIn(word, page.read_text())
                self.search(Keys.ENTER)
                for tab in TABS:
                    self.show(tab)
                    self.assertNotEqual(self.find(".view:not([hidden])").text, "")


if __name__ == "__main__":
    unittest.main()
