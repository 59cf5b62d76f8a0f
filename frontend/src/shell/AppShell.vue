<script setup lang="ts">
import { ref, useTemplateRef, watch } from 'vue'
import { useRoute } from 'vue-router'

import { reachable, signedOut } from '@/api/client'
import { useResource } from '@/api/resource'
import UploadProgress from '@/files/UploadProgress.vue'
import { resumeOutboxes } from '@/review/outbox'
import ExpiredDialog from '@/session/ExpiredDialog.vue'
import { account } from '@/session/session'
import AppNotice from '@/ui/AppNotice.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import QuestionDialog from '@/ui/QuestionDialog.vue'
import ToastStack from '@/ui/ToastStack.vue'
import { refreshOverview } from '@/workspace/overview'

import { t } from './messages'
import SideBar from './SideBar.vue'

const route = useRoute()
const main = useTemplateRef('main')

resumeOutboxes(account.value?.name ?? '')

// Polling is how colleagues' work, edits on disk and a connection that came back appear.
const workspace = useResource(refreshOverview, { poll: () => 4000 })

// Closing the dialog gives time to copy unsaved work. It comes back at the next refusal.
const postponed = ref(false)
watch(
  () => workspace.error,
  () => (postponed.value = false),
)

watch(
  () => route.path,
  () => {
    workspace.reload()
    main.value?.scrollTo({ top: 0 })
    main.value?.focus()
  },
)

/** A file dropped beside a drop zone would make the browser open it in place of the page. */
function keepPage(event: DragEvent): void {
  const isZone = event.target instanceof HTMLInputElement && event.target.type === 'file'
  if (!isZone && event.dataTransfer?.types.includes('Files')) event.preventDefault()
}
</script>

<template>
  <div class="shell" @dragover="keepPage" @drop="keepPage">
    <a class="skip" href="#content" @click.prevent="main?.focus()">{{ t.skip }}</a>
    <SideBar />
    <main id="content" ref="main" class="grow" tabindex="-1">
      <RouterView v-if="workspace.data" :key="route.path" />
      <AsyncContent v-else :resource="workspace" />
    </main>
    <div class="corner stack tight">
      <AppNotice v-if="!reachable" tone="warning" class="offline">{{ t.reconnecting }}</AppNotice>
      <UploadProgress />
      <ToastStack />
    </div>
    <QuestionDialog />
    <ExpiredDialog v-if="signedOut && !postponed" @close="postponed = true" />
  </div>
</template>

<style scoped>
.shell {
  display: flex;
  height: 100dvh;
}

main {
  position: relative;
  overflow: auto;
  outline: none;
}

.skip {
  position: fixed;
  top: var(--space-2);
  left: var(--space-2);
  z-index: 20;
  padding: var(--space-2) var(--space-3);
  border-radius: var(--radius);
  background: var(--surface);
}

.skip:not(:focus) {
  translate: 0 -200%;
}

.corner {
  position: fixed;
  right: var(--space-5);
  bottom: var(--space-4);
  z-index: 10;
  width: min(380px, 80vw);
}

.offline {
  box-shadow: var(--shadow-raised);
}
</style>
