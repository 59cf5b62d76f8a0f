<script setup lang="ts">
import { Cog, Table2 } from 'lucide-vue-next'
import { computed } from 'vue'
import type { RouteLocationRaw } from 'vue-router'

import { can } from '@/session/session'
import { links } from '@/workspace/links'
import { findDataset, findRecipe, type Recipe } from '@/workspace/overview'

import { type FlowNode, layOut } from './flow'
import { t } from './messages'

const props = defineProps<{ recipes: Recipe[] }>()

const [WIDTH, HEIGHT, GAP_X, GAP_Y] = [164, 44, 36, 12]
const nodes = computed(() => layOut(props.recipes))
const left = (node: FlowNode): number => node.column * (WIDTH + GAP_X)
const top = (node: FlowNode): number => node.row * (HEIGHT + GAP_Y)
const size = computed(() => ({
  width: `${Math.max(...nodes.value.map(left)) + WIDTH}px`,
  height: `${Math.max(...nodes.value.map(top)) + HEIGHT}px`,
}))

function edge(from: FlowNode, to: FlowNode): string {
  const [start, end, y1, y2] = [left(from) + WIDTH, left(to) - 2, top(from) + HEIGHT / 2, top(to) + HEIGHT / 2]
  const bend = left(to) - GAP_X
  return `M${start} ${y1}H${bend}C${bend + 18} ${y1} ${bend + 8} ${y2} ${end - 6} ${y2}H${end}m-5 -4l5 4l-5 4`
}

function describe(node: FlowNode): { to: RouteLocationRaw; 'aria-label': string } {
  const recipe = node.kind === 'recipe' && findRecipe(node.name)
  if (!recipe) return { to: links.dataset(node.name), 'aria-label': node.name }
  const to = can('editor', recipe.project) ? links.editor(recipe, recipe.name) : '/runs'
  return { to, 'aria-label': t.recipeNode(recipe.name, recipe.reads, recipe.writes) }
}
</script>

<template>
  <div class="card frame">
    <div class="canvas" :style="size">
      <svg aria-hidden="true">
        <template v-for="node in nodes">
          <path
            v-for="source in node.sources"
            :key="`${node.kind} ${node.name} ${source.name}`"
            :d="edge(source, node)"
          />
        </template>
      </svg>
      <RouterLink
        v-for="node in nodes"
        :key="`${node.kind} ${node.name}`"
        v-bind="describe(node)"
        :class="[
          'node row small',
          node.kind,
          { unwritten: node.kind === 'dataset' && findDataset(node.name)?.written === false },
        ]"
        :title="node.name"
        :style="{ left: `${left(node)}px`, top: `${top(node)}px`, width: `${WIDTH}px`, height: `${HEIGHT}px` }"
      >
        <component :is="node.kind === 'recipe' ? Cog : Table2" :size="15" aria-hidden="true" />
        <span class="name" aria-hidden="true">{{ node.name.replaceAll('_', '_\u200b') }}</span>
      </RouterLink>
    </div>
  </div>
</template>

<style scoped>
.frame {
  padding-block: var(--space-5);
  overflow: auto;
}

.canvas {
  position: relative;
  margin: auto;
}

.canvas > svg {
  position: absolute;
  width: 100%;
  height: 100%;
  overflow: visible;
  fill: none;
  stroke: var(--border-strong);
  stroke-width: 1.5;
}

.node {
  position: absolute;
  gap: 6px;
  padding: 0 10px;
  border: 1px solid var(--border-strong);
  border-radius: var(--radius);
  background: var(--surface);
  color: var(--text);
  text-decoration: none;
}

.name {
  max-height: 2.4em;
  overflow: hidden;
  line-height: 1.2;
  overflow-wrap: anywhere;
}

.recipe {
  border-color: transparent;
  border-radius: 99px;
  background: var(--accent-soft);
  color: var(--accent);
  font-weight: 540;
}

.unwritten {
  border-style: dashed;
  color: var(--muted);
}

.node:hover {
  border-color: var(--accent);
}
</style>
