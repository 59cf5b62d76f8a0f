<script setup lang="ts">
// What the administrator of one project may change.
import { UserPlus } from 'lucide-vue-next'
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

import { t } from './messages'
import RoleSelect from './RoleSelect.vue'

const { project } = defineProps<{ project: string }>()

const members = useResource(async (signal) => (await call(api.GET('/groups', { signal })))[project] ?? {})
const adding = ref(false)
const user = ref('')
const role = ref<Role>('reviewer')

async function assign(user: string, role?: Role): Promise<void> {
  const request = api.PUT('/groups/{project}/{user}', {
    params: { path: { project, user } },
    body: { role: role ?? null },
  })
  await call(request).finally(members.reload)
}
</script>

<template>
  <AppSection :title="t.members(project)">
    <template #actions>
      <AppButton :icon="UserPlus" @click="adding = true">{{ t.addMember }}</AppButton>
    </template>
    <AsyncContent v-slot="{ data }" :resource="members">
      <AppTable :columns="[t.user, t.role]">
        <tr v-for="(held, name) in data" :key="name">
          <th scope="row">{{ name }}</th>
          <td>
            <RoleSelect
              :model-value="held"
              :none="t.noAccess"
              :aria-label="t.roleOf(name)"
              @update:model-value="assign(name, $event)"
            />
          </td>
        </tr>
      </AppTable>
    </AsyncContent>
    <FormDialog v-if="adding" :title="t.addMember" :save="() => assign(user, role)" @close="adding = false">
      <FormField :label="t.user"><input v-model.trim="user" required autocomplete="off" /></FormField>
      <FormField :label="t.role"><RoleSelect v-model="role" /></FormField>
    </FormDialog>
  </AppSection>
</template>
