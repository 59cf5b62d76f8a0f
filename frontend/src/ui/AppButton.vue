<script setup lang="ts">
import { LoaderCircle } from 'lucide-vue-next'
import { type Component, computed } from 'vue'
import { type RouteLocationRaw, RouterLink } from 'vue-router'

const props = defineProps<{
  variant?: 'primary' | 'ghost' | 'danger'
  icon?: Component
  /** The name of a button that shows only its icon. */
  label?: string
  small?: boolean
  busy?: boolean
  disabled?: boolean
  submit?: boolean
  /** A double click counts as one, even if the work of the first has ended. */
  once?: boolean
  to?: RouteLocationRaw
  /** The address of a download. */
  href?: string
}>()

const element = computed(() => {
  if (props.to) return { is: RouterLink, attributes: { to: props.to } }
  if (props.href) return { is: 'a', attributes: { href: props.href, download: '' } }
  const attributes = { type: props.submit ? 'submit' : 'button', disabled: props.disabled || props.busy }
  return { is: 'button', attributes }
})

function dropRepeat(event: MouseEvent): void {
  if (props.once && event.detail > 1) event.stopImmediatePropagation()
}
</script>

<template>
  <component
    :is="element.is"
    v-bind="element.attributes"
    :class="['button', variant, { small, square: !$slots.default }]"
    :aria-label="label"
    :title="label"
    @click="dropRepeat"
  >
    <LoaderCircle v-if="busy" class="spin" :size="16" aria-hidden="true" />
    <component :is="icon" v-else-if="icon" :size="16" aria-hidden="true" />
    <slot />
  </component>
</template>

<style scoped>
.button {
  display: inline-flex;
  flex: none;
  align-items: center;
  justify-content: center;
  gap: 6px;
  height: var(--control);
  padding: 0 var(--space-3);
  border: 1px solid var(--border-strong);
  border-radius: var(--radius);
  background: var(--surface);
  color: var(--text);
  font-weight: 540;
  text-decoration: none;
  white-space: nowrap;
  cursor: pointer;
}

.button:hover {
  background: var(--sunken);
}

.button:disabled {
  opacity: 0.55;
  pointer-events: none;
}

.small {
  --control: 28px;
  padding: 0 10px;
}

.square {
  width: var(--control);
  padding: 0;
}

.primary,
.danger {
  border-color: transparent;
  background: var(--accent);
  color: var(--on-accent);
}

.primary:hover {
  background: var(--accent-hover);
}

.danger,
.danger:hover {
  background: var(--bad);
}

.ghost {
  border-color: transparent;
  background: none;
  color: var(--muted);
}

.ghost:hover {
  color: var(--text);
}
</style>
