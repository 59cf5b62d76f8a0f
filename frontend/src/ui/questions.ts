import { shallowRef } from 'vue'

export interface Question {
  title: string
  text?: string
  /** The verb on the button that goes ahead. */
  action: string
  danger?: boolean
}

/** Questions are asked one at a time, in order. */
export const questions = shallowRef<{ question: Question; answer: (agreed: boolean) => void }[]>([])

export function confirm(question: Question): Promise<boolean> {
  return new Promise((resolve) => {
    function answer(agreed: boolean): void {
      questions.value = questions.value.filter((asked) => asked.question !== question)
      resolve(agreed)
    }
    questions.value = [...questions.value, { question, answer }]
  })
}
