import { type Ref, ref, watch } from 'vue'
import { useRoute, useRouter } from 'vue-router'

function parse(written: unknown): object {
  try {
    return { ...JSON.parse(String(written)) }
  } catch {
    return {}
  }
}

/** Choices that are kept in the page's address under `key`, so that they survive a reload and can be shared. */
export function useKeptInAddress<Choices extends object>(key: string, initial: Choices): Ref<Choices> {
  const route = useRoute()
  const router = useRouter()
  const unchanged = JSON.stringify(initial)
  const choices = ref({ ...initial, ...parse(route.query[key]) }) as Ref<Choices>
  watch(
    () => JSON.stringify(choices.value),
    (written) => router.replace({ query: { ...route.query, [key]: written === unchanged ? undefined : written } }),
  )
  return choices
}
