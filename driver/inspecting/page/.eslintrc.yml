root: true
extends: eslint:recommended
env: {browser: true, es6: true}
globals: {DecompressionStream: readonly, ResizeObserver: readonly}
parserOptions: {ecmaVersion: 2020, sourceType: module}
rules:
  eqeqeq: error
  max-len: [error, 120]
  no-shadow: error
  no-var: error
  prefer-const: error
  quotes: [error, double]
  semi: error
  # Names from the model must stay text.
  no-eval: error
  no-restricted-properties: [error, {property: innerHTML}, {property: outerHTML}, {property: insertAdjacentHTML}]
