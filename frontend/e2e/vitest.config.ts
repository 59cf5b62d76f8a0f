import { defineConfig } from 'vitest/config'

// The mode is the suffix of the files to run: `e2e` for tests, `timing` for measurements.
export default defineConfig(({ mode }) => ({
  test: {
    include: [`e2e/**/*.${mode}.ts`],
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000 } },
  },
}))
