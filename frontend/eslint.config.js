import js from '@eslint/js'
import vue from 'eslint-plugin-vue'
import { defineConfig } from 'eslint/config'
import typescript from 'typescript-eslint'

export default defineConfig(
  { ignores: ['dist', 'src/api/schema.d.ts'] },
  js.configs.recommended,
  typescript.configs.strict,
  vue.configs['flat/essential'],
  { files: ['**/*.vue'], languageOptions: { parserOptions: { parser: typescript.parser } } },
  {
    rules: {
      // The type checker knows the globals.
      'no-undef': 'off',
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      // Users' text stays text.
      'vue/no-v-html': 'error',
      'vue/no-undef-components': ['error', { ignorePatterns: ['Router(Link|View)'] }],
      'vue/no-static-inline-styles': ['error', { allowBinding: true }],
    },
  },
)
