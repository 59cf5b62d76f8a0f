import { fileURLToPath } from 'node:url'

import vue from '@vitejs/plugin-vue'
import { defineConfig } from 'vite'

import { manual } from './manual/plugin'

export default defineConfig({
  plugins: [vue(), manual()],
  resolve: { alias: { '@': fileURLToPath(new URL('src', import.meta.url)) } },
  // The content security policy allows no inlined font or script.
  build: { assetsInlineLimit: 0, reportCompressedSize: false, license: { fileName: 'licenses.md' } },
  server: { proxy: { '/matchID': { target: process.env.MATCHBOOK_URL ?? 'http://127.0.0.1:8081' } } },
})
