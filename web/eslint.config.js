import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const parsesMarkup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "html"];

export default defineConfig(js.configs.recommended, typescript.configs.strictTypeChecked, {
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } },
    rules: {
        eqeqeq: "error",
        // tsc knows the globals.
        "no-undef": "off",
        "no-restricted-properties": [
            "error",
            ...parsesMarkup.map((property) => ({ property, message: "Names from a trace must stay text." })),
        ],
        "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
        "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
});
