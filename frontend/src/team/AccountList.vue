<script setup lang="ts">
import { Pencil, Trash2, UserPlus } from 'lucide-vue-next'
import { shallowRef } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { useResource } from '@/api/resource'
import { common } from '@/i18n/common'
import { account as me, EVERY_PROJECT } from '@/session/session'
import ActionMenu, { type MenuItem } from '@/ui/ActionMenu.vue'
import AppBadge from '@/ui/AppBadge.vue'
import AppButton from '@/ui/AppButton.vue'
import AppSection from '@/ui/AppSection.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import { confirmDelete } from '@/workspace/changes'
import { projectLabel } from '@/workspace/overview'

import AccountDialog from './AccountDialog.vue'
import { t } from './messages'
import { TEAM_POLL_MS } from './roles'

const accounts = useResource((signal) => call(api.GET('/users', { signal })), { poll: () => TEAM_POLL_MS })
const editing = shallowRef<{ account?: Schemas['Account'] }>()

function actions(account: Schemas['Account']): MenuItem[] {
  const params = { path: { user: account.name } }
  async function remove(): Promise<void> {
    await confirmDelete(account.name, t.deleteText, () => call(api.DELETE('/users/{user}', { params })))
    accounts.reload()
  }
  const edit = { label: t.edit, icon: Pencil, run: () => (editing.value = { account }) }
  return account.name === me.value?.name ? [edit] : [edit, { label: common.delete, icon: Trash2, run: remove }]
}

function close(): void {
  editing.value = undefined
  accounts.reload()
}
</script>

<template>
  <AppSection :title="t.accounts">
    <template #actions>
      <AppButton variant="primary" :icon="UserPlus" @click="editing = {}">{{ t.addAccount }}</AppButton>
    </template>
    <AsyncContent v-slot="{ data }" :resource="accounts">
      <AppTable :columns="[t.user, t.access]" actions>
        <tr v-for="account in data" :key="account.name">
          <th scope="row">
            {{ account.name }}
            <span v-if="account.name === me?.name" class="muted">({{ t.you }})</span>
          </th>
          <td>
            <div class="row wrap">
              <AppBadge
                v-for="(role, project) in account.roles"
                :key="project"
                :tone="role === 'admin' ? 'accent' : 'neutral'"
              >
                {{ t.roles[role] }} · {{ project === EVERY_PROJECT ? t.everyProject : projectLabel(project) }}
              </AppBadge>
              <span v-if="!Object.keys(account.roles).length" class="muted">{{ t.noAccess }}</span>
            </div>
          </td>
          <td class="number"><ActionMenu :label="common.actionsOn(account.name)" :items="actions(account)" /></td>
        </tr>
      </AppTable>
      <AccountDialog v-if="editing" :account="editing.account" @close="close" />
    </AsyncContent>
  </AppSection>
</template>
