// Run from the repository's root, since ESLint looks no higher than its working folder.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" },
  },
  {
    files: ["crates/server/page/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      // No words are logged, and none become markup.
      "no-console": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
  { files: ["**/*-worklet.js"], languageOptions: { globals: globals.audioWorklet } },
  {
    files: ["tests/page/**/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
