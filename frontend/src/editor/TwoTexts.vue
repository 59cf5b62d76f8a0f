<script setup lang="ts">
// Two texts side by side, with the lines that only one has marked.
import { computed } from 'vue'

interface Side {
  title: string
  text: string
}

const { left, right } = defineProps<{ left: Side; right: Side }>()

const sides = computed(() => [
  { title: left.title, lines: left.text.split(/\r?\n/), others: new Set(right.text.split(/\r?\n/)) },
  { title: right.title, lines: right.text.split(/\r?\n/), others: new Set(left.text.split(/\r?\n/)) },
])
</script>

<template>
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
</template>

<style scoped>
.sides {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(280px, 100%), 1fr));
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
