import { type Ref, shallowRef, watch } from 'vue'

/** Follows `source` once it has been still for `delay` milliseconds. */
export function useSettled<Value>(source: () => Value, delay: number): Ref<Value> {
  const settled = shallowRef(source()) as Ref<Value>
  watch(source, (value, _, onCleanup) => {
    const timer = setTimeout(() => (settled.value = value), delay)
    onCleanup(() => clearTimeout(timer))
  })
  return settled
}
