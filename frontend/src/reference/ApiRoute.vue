<script setup lang="ts">
import { computed, ref } from 'vue'

import type { JsonSchema } from '@/api/jsonSchema'
import AppBadge from '@/ui/AppBadge.vue'
import RichText from '@/ui/RichText.vue'
import type { Tone } from '@/ui/tone'

import { t } from './messages'
import { shape } from './shape'

interface Body {
  content?: Record<string, { schema?: JsonSchema }>
}

export interface Operation {
  tags: [area: string]
  summary?: string
  description?: string
  parameters?: { name: string; in: string; description?: string }[]
  requestBody?: Body
  responses: Record<string, Body>
}

const props = defineProps<{ method: string; path: string; operation: Operation; document: unknown }>()

const TONES: Record<string, Tone> = { get: 'accent', post: 'good', put: 'warning', delete: 'bad' }
const opened = ref(false)

const bodies = computed(() =>
  [
    { title: t.request, body: props.operation.requestBody },
    { title: t.response, body: props.operation.responses['200'] },
  ].flatMap(({ title, body }) =>
    Object.entries(body?.content ?? {}).map(([type, { schema }]) => ({
      title,
      type,
      text: schema && shape(schema, props.document),
    })),
  ),
)
</script>

<template>
  <details @toggle="opened = true">
    <summary class="row">
      <AppBadge class="method" :tone="TONES[method]">{{ method.toUpperCase() }}</AppBadge>
      <code>{{ path }}</code>
      <RichText class="grow muted small truncate" :text="operation.summary ?? ''" />
    </summary>
    <div v-if="opened" class="stack tight body">
      <p><RichText :text="[operation.summary, operation.description].join(' ')" /></p>
      <template v-if="operation.parameters?.length">
        <h3>{{ t.parameters }}</h3>
        <p v-for="parameter in operation.parameters" :key="parameter.name">
          <RichText :text="`\`${parameter.name}\` (${parameter.in}) ${parameter.description ?? ''}`" />
        </p>
      </template>
      <template v-for="{ title, type, text } in bodies" :key="title + type">
        <h3>
          {{ title }}
          <span class="muted small">{{ type }}</span>
        </h3>
        <pre v-if="text">{{ text }}</pre>
      </template>
    </div>
  </details>
</template>

<style scoped>
details + details {
  border-top: 1px solid var(--border);
}

summary {
  gap: var(--space-3);
  padding: var(--space-2) var(--space-4);
  outline-offset: -2px;
}

summary:hover {
  background: var(--page);
}

.method {
  justify-content: center;
  width: 62px;
}

.body {
  padding: var(--space-2) var(--space-4) var(--space-4);
}
</style>
