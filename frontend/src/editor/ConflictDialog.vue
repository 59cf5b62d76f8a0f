<script setup lang="ts">
import { computed } from 'vue'

import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'

import { t } from './messages'

const props = defineProps<{ theirs: string; yours: string }>()
defineEmits<{ close: []; takeTheirs: []; overwrite: [] }>()

const sides = computed(() => [
  { title: t.theirs, lines: props.theirs.split('\n'), others: new Set(props.yours.split('\n')) },
  { title: t.yours, lines: props.yours.split('\n'), others: new Set(props.theirs.split('\n')) },
])
</script>

<template>
  <AppDialog :title="t.conflict" wide @close="$emit('close')">
    <p class="muted">{{ t.conflictText }}</p>
    <div class="sides">
      <section v-for="{ title, lines, others } in sides" :key="title" class="stack tight">
        <h3>{{ title }}</h3>
        <div class="code" tabindex="0" role="group" :aria-label="title">
          <code
            v-for="(line, index) in lines"
            :key="index"
            :class="{ differs: !others.has(line) }"
            v-text="line || ' '"
          />
        </div>
      </section>
    </div>
    <template #actions>
      <AppButton @click="$emit('close')">{{ t.keepEditing }}</AppButton>
      <AppButton @click="$emit('takeTheirs')">{{ t.takeTheirs }}</AppButton>
      <AppButton variant="danger" @click="$emit('overwrite')">{{ t.overwrite }}</AppButton>
    </template>
  </AppDialog>
</template>

<style scoped>
.sides {
  display: grid;
  grid-template-columns: 1fr 1fr;
  gap: var(--space-3);
}

.code {
  display: grid;
  align-content: start;
  height: 46vh;
  padding-block: var(--space-2);
  overflow: auto;
  border: 1px solid var(--border);
  border-radius: var(--radius);
}

code {
  padding-inline: var(--space-3);
  white-space: pre;
}

.differs {
  background: var(--warning-soft);
  box-shadow: inset 2px 0 var(--chart-warning);
}
</style>
