<script setup lang="ts">
// A button that opens a short list of actions. The browser's popover handles Escape, focus and outside clicks.
import { Ellipsis } from 'lucide-vue-next'
import { type Component, useId, useTemplateRef } from 'vue'

import AppButton from './AppButton.vue'

export interface MenuItem {
  label: string
  icon?: Component
  run?: () => unknown
  href?: string
}

defineProps<{ label: string; items: MenuItem[]; icon?: Component; variant?: 'primary' | 'plain' }>()

const id = useId()
const root = useTemplateRef('root')
const menu = useTemplateRef('menu')

function place(items: number): void {
  const button = root.value?.getBoundingClientRect()
  if (!button || !menu.value) return
  const fitsBelow = button.bottom + items * 34 + 24 < innerHeight
  const [top, bottom] = fitsBelow ? [`${button.bottom + 4}px`, 'auto'] : ['auto', `${innerHeight - button.top + 4}px`]
  menu.value.style.inset = `${top} ${innerWidth - button.right}px ${bottom} auto`
}

function choose(item: MenuItem): unknown {
  menu.value?.hidePopover()
  return item.run?.()
}
</script>

<template>
  <div ref="root" class="anchor">
    <AppButton
      :variant="variant === 'plain' ? undefined : (variant ?? 'ghost')"
      :small="!variant"
      :icon="icon ?? Ellipsis"
      :label
      :popovertarget="id"
    />
    <div :id ref="menu" class="menu" popover @beforetoggle="place(items.length)">
      <AppButton
        v-for="item in items"
        :key="item.label"
        variant="ghost"
        :icon="item.icon"
        :href="item.href"
        @click="choose(item)"
      >
        {{ item.label }}
      </AppButton>
    </div>
  </div>
</template>

<style scoped>
.anchor {
  display: inline-flex;
}

.menu {
  min-width: 170px;
  margin: 0;
  padding: var(--space-1);
  border: 1px solid var(--border);
  border-radius: 10px;
  background: var(--surface);
  box-shadow: var(--shadow-raised);
}

.menu:popover-open {
  display: grid;
}

.menu > .button {
  justify-content: flex-start;
  gap: var(--space-2);
  color: var(--text);
  font-weight: 450;
}

.menu > .button:hover {
  background: var(--sunken);
}
</style>
