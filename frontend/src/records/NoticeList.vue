<script setup lang="ts">
import { BellOff, Send } from 'lucide-vue-next'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatDate } from '@/i18n'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import EmptyState from '@/ui/EmptyState.vue'
import { toast } from '@/ui/toasts'
import { links, manualPage } from '@/workspace/links'

import { t } from './messages'

const POLL_MS = 4000

const notices = useResource((signal) => call(api.GET('/notices', { signal })), { poll: () => POLL_MS })

async function sendTest(name: string): Promise<void> {
  await call(api.POST('/notices/{name}/test', { params: { path: { name } } }))
  toast(t.testDelivered)
}
</script>

<template>
  <AsyncContent v-slot="{ data }" :resource="notices">
    <div v-if="data.subscribers.length" class="row wrap">
      <AppButton v-for="name in data.subscribers" :key="name" :icon="Send" once @click="sendTest(name)">
        {{ t.sendTest(name) }}
      </AppButton>
    </div>
    <AppTable v-if="data.sent.length" :columns="[t.when, t.recipient, t.notice, t.outcome]" tabindex="0">
      <tr v-for="{ notice, delivery } in data.sent" :key="delivery.id">
        <td class="muted">{{ formatDate(delivery.created) }}</td>
        <td>{{ delivery.mailbox ?? delivery.subscriber }}</td>
        <td>
          <RouterLink v-if="notice.run" :to="links.run(notice.run)">{{ notice.recipe }}</RouterLink>
          <p class="muted small">{{ t.events[notice.event] }}</p>
        </td>
        <td>
          <AppBadge v-if="delivery.delivered" tone="good">{{ t.delivered }}</AppBadge>
          <AppBadge v-else-if="delivery.next_try" tone="warning">
            {{ t.nextTry(formatDate(delivery.next_try)) }}
          </AppBadge>
          <AppBadge v-else tone="bad">{{ t.givenUp }}</AppBadge>
          <p v-if="delivery.error" class="muted small">{{ delivery.error }}</p>
        </td>
      </tr>
    </AppTable>
    <EmptyState v-else class="card" :icon="BellOff" :title="data.subscribers.length ? t.noNotice : t.noSubscriber">
      <a :href="`${manualPage('unattended')}#notices`" target="_blank">{{ t.howToSubscribe }}</a>
    </EmptyState>
  </AsyncContent>
</template>
