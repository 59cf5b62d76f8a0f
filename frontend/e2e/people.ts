/** Invented people, the same on every run. */
export interface Person {
  surname: string
  given: string
  born: string
  town: string
}

const SYLLABLES = 'ba ber cha cor del du fa gar gui jo la lem ma mor nar pe ri ros sau ter val vin'.split(' ')
const GIVEN = 'Anaïs Bruno Céline Denis Élise Fabien Gisèle Hugo Inès Jules Léa Marc Noémie Odile Paul René'.split(' ')
const TOWNS = 'Albi Brest Caen Dijon Évreux Foix Gap Laval Metz Nîmes Orléans Pau Rodez Sète Tulle Vannes'.split(' ')

export function people(count: number, seed = 1): Person[] {
  let state = seed
  const below = (limit: number): number => (state = (state * 48271) % 2147483647) % limit
  const pick = (choices: string[]): string => choices[below(choices.length)] ?? ''
  const twoDigits = (most: number): string => String(1 + below(most)).padStart(2, '0')
  return Array.from({ length: count }, () => ({
    surname: (pick(SYLLABLES) + pick(SYLLABLES) + pick(SYLLABLES)).toUpperCase(),
    given: pick(GIVEN),
    born: `${twoDigits(28)}/${twoDigits(12)}/${1925 + below(60)}`,
    town: pick(TOWNS),
  }))
}

export function csv(header: string, rows: Person[], separator = ','): string {
  return [header.split(' '), ...rows.map(Object.values)].map((cells) => `${cells.join(separator)}\n`).join('')
}

export function file(
  name: string,
  text: string,
  encoding: BufferEncoding = 'utf8',
): { name: string; mimeType: string; buffer: Buffer } {
  return { name, mimeType: 'text/csv', buffer: Buffer.from(text, encoding) }
}
