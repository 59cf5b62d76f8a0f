<script setup lang="ts">
// The inside of a sign-in form. The form around it calls `submit`.
import { ref } from 'vue'

import { hasStatus } from '@/api/client'
import AppButton from '@/ui/AppButton.vue'
import AppNotice from '@/ui/AppNotice.vue'
import ErrorState from '@/ui/ErrorState.vue'
import FormField from '@/ui/FormField.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'
import { useAction } from '@/ui/toasts'

import { t } from './messages'
import { account, signIn } from './session'

const emit = defineEmits<{ done: [] }>()

const byToken = ref(false)
const user = ref(account.value?.name ?? '')
const password = ref('')
const token = ref('')

const { run, busy, error } = useAction(async (given?: string) => {
  const secret = given ?? (byToken.value ? token.value.trim() : undefined)
  await signIn(secret === undefined ? { user: user.value.trim(), password: password.value } : { token: secret })
  emit('done')
})

defineExpose({ submit: run })
</script>

<template>
  <SegmentedControl
    v-model="byToken"
    :label="t.method"
    :options="[
      { value: false, label: t.password },
      { value: true, label: t.token },
    ]"
  />
  <FormField v-if="byToken" :label="t.token">
    <input v-model="token" type="password" autocomplete="off" required />
  </FormField>
  <template v-else>
    <FormField :label="t.user"><input v-model="user" autocomplete="username" required autofocus /></FormField>
    <FormField :label="t.password">
      <input v-model="password" type="password" autocomplete="current-password" required />
    </FormField>
  </template>
  <AppNotice v-if="hasStatus(error, 401)" tone="bad">{{ t.refused }}</AppNotice>
  <ErrorState v-else-if="error" :error />
  <AppButton submit variant="primary" :busy>{{ t.signIn }}</AppButton>
</template>
