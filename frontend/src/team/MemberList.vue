<script setup lang="ts">
// What the administrator of one project may change.
import { Pencil, UserPlus } from 'lucide-vue-next'
import { ref } from 'vue'

import { api, call } from '@/api/client'
import { useResource } from '@/api/resource'
import type { Role } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import AppSection from '@/ui/AppSection.vue'
import AppTable from '@/ui/AppTable.vue'
import AsyncContent from '@/ui/AsyncContent.vue'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import { refreshOverview } from '@/workspace/overview'

import { t } from './messages'
import { changeRole, TEAM_POLL_MS } from './roles'
import RoleSelect from './RoleSelect.vue'

const { project } = defineProps<{ project: string }>()

const members = useResource(async (signal) => (await call(api.GET('/groups', { signal })))[project] ?? {}, {
  poll: () => TEAM_POLL_MS,
})
const adding = ref(false)
const user = ref('')
const role = ref<Role>('reviewer')
const changing = ref<{ user: string; role?: Role }>()

async function add(): Promise<void> {
  const params = { path: { project, user: user.value } }
  await call(api.PUT('/groups/{project}/{user}', { params, body: { role: role.value, new: true } }))
  members.reload()
}

async function change(): Promise<void> {
  if (changing.value) await changeRole(project, changing.value.user, changing.value.role)
  await refreshOverview()
  members.reload()
}
</script>

<template>
  <AppSection :title="t.members(project)">
    <template #actions>
      <AppButton :icon="UserPlus" @click="adding = true">{{ t.addMember }}</AppButton>
    </template>
    <AsyncContent v-slot="{ data }" :resource="members">
      <AppTable :columns="[t.user, t.role]" actions>
        <tr v-for="(held, name) in data" :key="name">
          <th scope="row">{{ name }}</th>
          <td>{{ t.roles[held] }}</td>
          <td class="number">
            <AppButton
              variant="ghost"
              small
              :icon="Pencil"
              :label="t.changeRole(name)"
              @click="changing = { user: name, role: held }"
            />
          </td>
        </tr>
      </AppTable>
    </AsyncContent>
    <FormDialog v-if="adding" :title="t.addMember" :save="add" @close="adding = false">
      <FormField :label="t.user"><input v-model.trim="user" required autocomplete="off" /></FormField>
      <FormField :label="t.role"><RoleSelect v-model="role" /></FormField>
    </FormDialog>
    <FormDialog v-if="changing" :title="t.roleOf(changing.user)" :save="change" @close="changing = undefined">
      <FormField :label="t.role"><RoleSelect v-model="changing.role" :none="t.noAccess" /></FormField>
    </FormDialog>
  </AppSection>
</template>
