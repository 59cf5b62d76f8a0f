<script setup lang="ts">
import { computed, ref } from 'vue'

import { api, call, type Schemas } from '@/api/client'
import { EVERY_PROJECT, type Role } from '@/session/session'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import { overview, projectLabel } from '@/workspace/overview'

import { t } from './messages'
import { changeRole } from './roles'
import RoleSelect from './RoleSelect.vue'

const props = defineProps<{ account?: Schemas['Account'] }>()

const user = ref(props.account?.name ?? '')
const password = ref('')
const roles = ref<Record<string, Role | undefined>>({ ...props.account?.roles })
const projects = computed(() => [EVERY_PROJECT, ...overview.value.projects.map(({ name }) => name)])

/** Sends only what was changed here, since someone else may have changed the rest while this page was open. */
async function save(): Promise<void> {
  const params = { path: { user: user.value } }
  if (!props.account) {
    const held = Object.entries(roles.value).filter((entry): entry is [string, Role] => entry[1] !== undefined)
    const body = { new: true, password: password.value, roles: Object.fromEntries(held) }
    return void (await call(api.PUT('/users/{user}', { params, body })))
  }
  for (const [project, role] of Object.entries(roles.value)) {
    if (role !== props.account.roles[project]) await changeRole(project, user.value, role)
  }
  if (password.value) await call(api.PUT('/users/{user}', { params, body: { password: password.value } }))
}
</script>

<template>
  <FormDialog :title="account ? t.editAccount(account.name) : t.addAccount" :save>
    <FormField v-if="!account" :label="t.user"><input v-model.trim="user" required autocomplete="off" /></FormField>
    <FormField :label="t.password" :hint="account && t.keepPassword">
      <input v-model="password" type="password" autocomplete="new-password" :required="!account" />
    </FormField>
    <div class="stack tight">
      <h3>{{ t.access }}</h3>
      <label v-for="project in projects" :key="project" class="row">
        <span class="grow truncate">{{ project === EVERY_PROJECT ? t.everyProject : projectLabel(project) }}</span>
        <RoleSelect v-model="roles[project]" :none="t.noRole" />
      </label>
    </div>
  </FormDialog>
</template>
