<script setup lang="ts">
// Uploads what is dropped or chosen. A real file input covers it, which takes drops, clicks and keys alike.
import { LoaderCircle, Upload as UploadIcon } from 'lucide-vue-next'
import { ref, shallowRef } from 'vue'

import FormDialog from '@/ui/FormDialog.vue'
import { toastError } from '@/ui/toasts'
import { onlyProject } from '@/workspace/overview'
import ProjectChoice from '@/workspace/ProjectChoice.vue'

import { t } from './messages'
import { type Upload, upload } from './uploads'

/** Without a project, it asks for one, so that no file is ever stored where the wrong team can read it. */
const props = defineProps<{ project?: string; title?: string; single?: boolean }>()
const emit = defineEmits<{ uploaded: [files: Upload[]] }>()

defineOptions({ inheritAttrs: false })

const over = ref(false)
const pending = ref(0)
const waiting = shallowRef<File[]>()
const chosen = ref<string>()

async function send(files: File[], project: string): Promise<void> {
  pending.value++
  const arrived = await upload(files, project).finally(() => pending.value--)
  if (arrived.length) emit('uploaded', arrived)
}

async function take(event: Event): Promise<void> {
  const input = event.target as HTMLInputElement
  const files = [...(input.files ?? [])]
  input.value = ''
  const project = props.project ?? onlyProject()
  if (project) await send(files, project)
  else if (files.length) waiting.value = files
}

/** The dialog closes at once: the upload has its own progress bar. */
async function sendWaiting(): Promise<void> {
  if (waiting.value && chosen.value) send(waiting.value, chosen.value).catch(toastError)
}
</script>

<template>
  <label :class="['zone', { over }]" v-bind="$attrs">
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
  <FormDialog
    v-if="waiting"
    :title="t.whose(waiting.length)"
    :action="t.upload"
    :save="sendWaiting"
    @close="waiting = undefined"
  >
    <p class="muted">{{ t.whoseText }}</p>
    <ProjectChoice v-model="chosen" />
  </FormDialog>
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
