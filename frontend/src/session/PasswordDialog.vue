<script setup lang="ts">
import { ref } from 'vue'

import { api, call } from '@/api/client'
import FormDialog from '@/ui/FormDialog.vue'
import FormField from '@/ui/FormField.vue'
import { toast } from '@/ui/toasts'

import { t } from './messages'

const current = ref('')
const password = ref('')

async function save(): Promise<void> {
  await call(api.PUT('/password', { body: { current: current.value || undefined, password: password.value } }))
  toast(t.passwordChanged)
}
</script>

<template>
  <FormDialog :title="t.changePassword" :save>
    <FormField :label="t.currentPassword" :hint="t.currentHint">
      <input v-model="current" type="password" autocomplete="current-password" />
    </FormField>
    <FormField :label="t.newPassword">
      <input v-model="password" type="password" autocomplete="new-password" required />
    </FormField>
  </FormDialog>
</template>
