import js from "@eslint/js";

export default [
	js.configs.recommended,
	{
		rules: {
			// tsc knows the browser's names, and checks these.
			"no-undef": "off",
			"no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
			"prefer-const": "error",
			"no-shadow": "error",
			eqeqeq: "error",
			// Names must stay text.
			"no-eval": "error",
			"no-restricted-properties": [
				"error",
				{ property: "innerHTML" },
				{ property: "outerHTML" },
				{ property: "insertAdjacentHTML" },
			],
		},
	},
];
