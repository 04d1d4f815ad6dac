import js from "@eslint/js";
import globals from "globals";

// Run from the project's root. The page's scripts are joined into one; the tests' run in Node.
export default [
  js.configs.recommended,
  { files: ["**/*.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
