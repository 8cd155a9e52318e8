import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import ts from 'typescript-eslint';

const forbidImports = (...patterns) => ({ '@typescript-eslint/no-restricted-imports': ['error', { patterns }] });
const noEditor = { regex: '^vscode$', message: 'The sidecar runs without an editor.' };

export default defineConfig(
  { ignores: ['**/node_modules', 'build', 'dist', 'coverage', '.vscode-test'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
  {
    files: ['src/**/*.ts', 'sidecar/**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    rules: forbidImports({
      regex: '/sidecar/(?!protocol/|client/)',
      message: 'The extension knows the sidecar only through protocol/ and client/.',
    }),
  },
  { files: ['sidecar/**/*.ts'], rules: forbidImports(noEditor) },
  {
    files: ['sidecar/core/**/*.ts'],
    rules: {
      ...forbidImports({
        regex: '^(?!\\./|\\.\\./protocol/|zod$)',
        allowTypeImports: true,
        message: 'core/ does no I/O: it takes facts and returns decisions.',
      }),
      'no-restricted-globals': ['error', 'process', 'performance', 'setTimeout', 'setInterval', 'fetch', 'require'],
      'no-restricted-syntax': [
        'error',
        {
          selector:
            "NewExpression[callee.name='Date'][arguments.length=0], MemberExpression[object.name='Date'][property.name='now'], MemberExpression[object.name='Math'][property.name='random']",
          message: 'core/ reads no clock and rolls no dice: pass the value in.',
        },
      ],
    },
  },
);
