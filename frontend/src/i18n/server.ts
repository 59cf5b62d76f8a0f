// The server speaks English. This puts what it says in the current language.
import { locale } from '.'
import { wordReason } from './evidence'
import CATALOGUE from './server.fr.txt?raw'

/** Each line of the catalogue is `English | French`. A `{}` stands for any text, and a `{*}` for another message. */
const PHRASES = CATALOGUE.split('\n')
  .filter((line) => line.includes(' | '))
  .map((line) => {
    const [english = '', french = ''] = line.split(' | ')
    const fixed = english.split(/\{\*?\}/).map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'))
    return { pattern: new RegExp(`^${fixed.join('(.+?)')}$`, 's'), french }
  })

/** Undefined if the catalogue lacks it. */
export function inFrench(message: string): string | undefined {
  const { pattern, french = '' } = PHRASES.find(({ pattern }) => pattern.test(message)) ?? {}
  const [, ...parts] = pattern?.exec(message) ?? []
  const filled = french.replace(/\{\*?\}/g, (hole) => {
    const part = parts.shift() ?? ''
    return hole === '{*}' ? (inFrench(part) ?? wordReason(part)) : place(part)
  })
  return filled || undefined
}

/** A name, a place or a number. */
function place(text: string): string {
  return text
    .replace(/, line (\d+)/g, ', ligne $1')
    .replace(/^row (\d+)$/, 'ligne $1')
    .replace(/^0\.(\d+)$/, '0,$1')
}

/** A message may follow the places that it is about, each with a colon. */
function afterPlaces(message: string): string | undefined {
  const [, first, rest = ''] = /^([^`]+?): (.*)$/s.exec(message) ?? []
  const said = first && afterPlaces(rest)
  return said ? `${inFrench(first) ?? place(first)}\u00a0: ${said}` : inFrench(message)
}

export function inLanguage(message: string): string {
  if (locale.value === 'en' || !message) return message
  return afterPlaces(message) ?? `Message du serveur, en anglais\u00a0: ${message}`
}

/** The same for an error as a terminal shows it, with a line for each message, place and hint. */
export function renderedInLanguage(error: string): string {
  if (locale.value === 'en') return error
  const labels: Record<string, string> = { error: 'Erreur', warning: 'Attention', hint: 'Conseil', help: 'Conseil' }
  const said = (_: string, label: string, message: string): string => `${labels[label]}\u00a0: ${inLanguage(message)}`
  return error.replace(/^[ =]*(error|warning|hint|help): (.*)$/gm, said)
}
