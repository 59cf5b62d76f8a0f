<script setup lang="ts">
import { KeyRound, LogOut } from 'lucide-vue-next'
import { computed, ref } from 'vue'

import PasswordDialog from '@/session/PasswordDialog.vue'
import { account, signOut } from '@/session/session'
import AppButton from '@/ui/AppButton.vue'
import AppDialog from '@/ui/AppDialog.vue'
import SegmentedControl from '@/ui/SegmentedControl.vue'

import LanguageChoice from './LanguageChoice.vue'
import { t } from './messages'
import { theme } from './preferences'

const emit = defineEmits<{ close: [] }>()
const changingPassword = ref(false)
const themes = computed(() => Object.entries(t.themes).map(([value, label]) => ({ value, label })))
</script>

<template>
  <PasswordDialog v-if="changingPassword" @close="emit('close')" />
  <AppDialog v-else :title="t.settings" @close="emit('close')">
    <p class="muted">{{ t.signedInAs(account?.name ?? '') }}</p>
    <div class="row">
      <span class="grow">{{ t.language }}</span>
      <LanguageChoice />
    </div>
    <div class="row">
      <span class="grow">{{ t.theme }}</span>
      <SegmentedControl v-model="theme" :label="t.theme" :options="themes" />
    </div>
    <template #actions>
      <AppButton :icon="KeyRound" @click="changingPassword = true">{{ t.changePassword }}</AppButton>
      <AppButton :icon="LogOut" @click="signOut">{{ t.signOut }}</AppButton>
    </template>
  </AppDialog>
</template>
