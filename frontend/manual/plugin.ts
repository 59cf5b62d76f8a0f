// Turns `docs/` into plain pages under `manual/`, which the binary serves beside the workbench.
import { readdirSync, readFileSync } from 'node:fs'

import { Marked } from 'marked'
import type { Plugin } from 'vite'

const ROOT = new URL('../../', import.meta.url)
const STYLES = ['../src/styles/tokens.css', './manual.css']

const read = (path: string, from = ROOT): string => readFileSync(new URL(path, from), 'utf8')

/** As GitHub names a heading, since the pages link to each other's. */
function anchor(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N}_ -]/gu, '')
    .replaceAll(' ', '-')
}

const markdown = new Marked({
  renderer: {
    heading({ depth, text, tokens }) {
      return `<h${depth} id="${anchor(text)}">${this.parser.parseInline(tokens)}</h${depth}>`
    },
    link({ href, tokens }) {
      const text = this.parser.parseInline(tokens)
      // The sources are not served.
      if (href.startsWith('../')) return text
      return `<a href="${href.replace(/^([\w-]+)\.md/, '$1.html')}">${text}</a>`
    },
  },
})

function page(text: string): string {
  // What scrolls sideways must be reachable by keyboard.
  const body = markdown.parse(text, { async: false }).replace(/<(pre|table)>/g, '<$1 tabindex="0">')
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${/^# (.*)/.exec(text)?.[1]} · matchbook</title>
<link rel="icon" href="/favicon.svg">
<link rel="stylesheet" href="manual.css">
<nav><a href="/">matchbook</a> / <a href="index.html">Manual</a></nav>
<main>${body}</main>
</html>`
}

/** The README's table of the pages. */
function contents(): string {
  const rows = read('README.md').match(/^\|.*\]\(docs\/.*$/gm) ?? []
  return ['# Manual', '', '| Page | Holds |', '| --- | --- |', ...rows].join('\n').replaceAll('](docs/', '](')
}

export function manual(): Plugin {
  return {
    name: 'manual',
    generateBundle() {
      const emit = (name: string, source: string | Buffer): string =>
        this.emitFile({ type: 'asset', fileName: `manual/${name}`, source })
      emit('index.html', page(contents()))
      emit('manual.css', STYLES.map((path) => read(path, new URL(import.meta.url))).join(''))
      for (const name of readdirSync(new URL('docs', ROOT))) {
        if (name.endsWith('.md')) emit(name.replace(/md$/, 'html'), page(read(`docs/${name}`)))
        else if (/\.(png|svg|json)$/.test(name)) emit(name, readFileSync(new URL(`docs/${name}`, ROOT)))
      }
    },
  }
}
