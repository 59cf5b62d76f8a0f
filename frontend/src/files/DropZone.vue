<script setup lang="ts">
// Uploads what is dropped or chosen. A real file input covers it, which takes drops, clicks and keys alike.
import { LoaderCircle, Upload as UploadIcon } from 'lucide-vue-next'
import { ref } from 'vue'

import { t } from './messages'
import { type Upload, upload } from './uploads'

const props = defineProps<{ project: string; title?: string; single?: boolean }>()
const emit = defineEmits<{ uploaded: [files: Upload[]] }>()

const over = ref(false)
const pending = ref(0)

async function take(event: Event): Promise<void> {
  const input = event.target as HTMLInputElement
  const files = [...(input.files ?? [])]
  input.value = ''
  pending.value++
  const arrived = await upload(files, props.project).finally(() => pending.value--)
  if (arrived.length) emit('uploaded', arrived)
}
</script>

<template>
  <label :class="['zone', { over }]">
    <LoaderCircle v-if="pending" class="icon spin" :size="24" aria-hidden="true" />
    <UploadIcon v-else class="icon" :size="24" aria-hidden="true" />
    <strong>{{ title ?? t.drop }}</strong>
    <span class="choose">{{ t.choose }}</span>
    <span class="muted small">{{ t.formats }}</span>
    <input
      type="file"
      title=""
      :multiple="!single"
      @change="take"
      @dragenter="over = true"
      @dragleave="over = false"
      @drop="over = false"
    />
  </label>
</template>

<style scoped>
.zone {
  position: relative;
  display: grid;
  place-content: center;
  justify-items: center;
  gap: 2px;
  padding: var(--space-5);
  border: 1.5px dashed var(--border-strong);
  border-radius: var(--radius-large);
  background: var(--surface);
  text-align: center;
}

.zone:is(:hover, .over, :has(:focus-visible)) {
  border-color: var(--accent);
  background: var(--accent-soft);
}

.icon {
  margin-bottom: var(--space-2);
}

.icon,
.choose {
  color: var(--accent);
}

input {
  position: absolute;
  inset: 0;
  width: 100%;
  height: 100%;
  opacity: 0;
  cursor: pointer;
}
</style>
