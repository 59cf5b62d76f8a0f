export interface Run {
  text: string
  differs: boolean
}

/** Past this many letters, the rest of a text is compared as a whole. */
const LONGEST_COMPARED = 400

function letters(text: string): string[] {
  const all = [...text.normalize()]
  return all.length > LONGEST_COMPARED ? [...all.slice(0, LONGEST_COMPARED), all.slice(LONGEST_COMPARED).join('')] : all
}

function fold(letter: string): string {
  return letter.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase()
}

/** Where the longest stretch that both have starts in each, and its length. */
function longestCommon(a: string[], b: string[]): [number, number, number] {
  let best: [number, number, number] = [0, 0, 0]
  let above: number[] = []
  a.forEach((letter, i) => {
    above = b.map((other, j) => (letter === other ? (above[j - 1] ?? 0) + 1 : 0))
    above.forEach((length, j) => {
      if (length > best[2]) best = [i + 1 - length, j + 1 - length, length]
    })
  })
  return best
}

/** Whether each letter differs. Long stretches are aligned first, as the eye does. */
function align(a: string[], b: string[]): [boolean[], boolean[]] {
  const [i, j, length] = longestCommon(a, b)
  if (!length) return [a.map(() => true), b.map(() => true)]
  const [before, after] = [align(a.slice(0, i), b.slice(0, j)), align(a.slice(i + length), b.slice(j + length))]
  const common = Array<boolean>(length).fill(false)
  return [
    [...before[0], ...common, ...after[0]],
    [...before[1], ...common, ...after[1]],
  ]
}

/** A word that has only scraps in common with the other text differs as a whole. The space beside it does not. */
function runs(text: string[], marks: boolean[]): Run[] {
  const result: Run[] = []
  const isLetter = (at: number): boolean => /^\p{L}/u.test(text[at] ?? '')
  for (let start = 0, end = 1; start < text.length; start = end++) {
    while (isLetter(start) && isLetter(end)) end++
    const word = marks.slice(start, end)
    const whole = word.filter(Boolean).length * 2 > word.length
    const isEdge = text[start] === ' ' && marks[start - 1] !== marks[start + 1]
    word.forEach((mark, at) => {
      const [last, letter, differs] = [result.at(-1), text[start + at] ?? '', (mark || whole) && !isEdge]
      if (last?.differs === differs) last.text += letter
      else result.push({ text: letter, differs })
    })
  }
  return result
}

/** Each text cut into the runs that the other has and lacks, whatever their case and accents. */
export function differences(left: string, right: string): [Run[], Run[]] {
  const [a, b] = [letters(left), letters(right)]
  const [foldedA, foldedB] = [a.map(fold), b.map(fold)]
  // Dates and codes are read digit against digit.
  const inPlace = a.length === b.length && !/\p{L}/u.test(left + right)
  const marks = foldedA.map((letter, at) => letter !== foldedB[at])
  const [marksA, marksB] = inPlace ? [marks, marks] : align(foldedA, foldedB)
  return [runs(a, marksA), runs(b, marksB)]
}
