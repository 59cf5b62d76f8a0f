<script setup lang="ts">
import { Plus } from 'lucide-vue-next'
import { ref } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { formatDate } from '@/i18n'
import { common } from '@/i18n/common'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import AppSection from '@/ui/AppSection.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import { confirmDelete } from '@/workspace/changes'

import { t } from './messages'

const tokens = useResource((signal) => call(api.GET('/tokens', { signal })))
const request = ref<{ label: string; days?: number }>()
const issued = ref<Schemas['IssuedToken']>()

async function issue(body: Schemas['TokenRequest']): Promise<void> {
  issued.value = await call(api.POST('/tokens', { body }))
  tokens.reload()
}

async function revoke({ id, label }: Schemas['Token']): Promise<void> {
  await confirmDelete(label, t.revokeText, () => call(api.DELETE('/tokens/{id}', { params: { path: { id } } })))
  tokens.reload()
}
</script>

<template>
  <AppSection :title="t.tokens" :text="t.tokensText">
    <template #actions>
      <AppButton :icon="Plus" @click="request = { label: '', days: 90 }">{{ t.newToken }}</AppButton>
    </template>
    <AsyncContent v-slot="{ data }" :resource="tokens">
      <AppNotice v-if="data.some(({ id }) => id === issued?.id)" tone="good">
        <FormField :label="t.copyNow">
          <input readonly :value="issued?.token" @focus="($event.target as HTMLInputElement).select()" />
        </FormField>
      </AppNotice>
      <AppTable v-if="data.length" :columns="[t.label, t.created, t.expires]" actions>
        <tr v-for="token in data" :key="token.id">
          <th scope="row">{{ token.label }}</th>
          <td class="muted">{{ formatDate(token.created) }}</td>
          <td class="muted">{{ token.expires ? formatDate(token.expires) : t.forever }}</td>
          <td class="number">
            <AppButton small @click="revoke(token)">{{ t.revoke }}</AppButton>
          </td>
        </tr>
      </AppTable>
    </AsyncContent>
    <FormDialog
      v-if="request"
      :title="t.newToken"
      :action="common.create"
      :save="async () => request && issue(request)"
      @close="request = undefined"
    >
      <FormField :label="t.label"><input v-model.trim="request.label" required /></FormField>
      <FormField :label="t.lifetime">
        <select v-model="request.days">
          <option v-for="days in [7, 30, 90, 365]" :key="days" :value="days">{{ t.days(days) }}</option>
          <option :value="undefined">{{ t.forever }}</option>
        </select>
      </FormField>
    </FormDialog>
  </AppSection>
</template>
