import { createRequire } from "node:module";

const require = createRequire(new URL("../.deps/js/", import.meta.url));
const globals = require("globals");

const PARSES_HTML = ["innerHTML", "outerHTML", "insertAdjacentHTML", "bindPopup", "bindTooltip"];

export default [
  require("@eslint/js").configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["bench/k6/*.js"],
    languageOptions: { globals: { __ENV: "readonly" } },
  },
  {
    files: ["console/*.js"],
    languageOptions: { globals: { ...globals.browser, L: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...PARSES_HTML.map((property) => ({ property, message: "Users' text must stay text." })),
      ],
    },
  },
];
