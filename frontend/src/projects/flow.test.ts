import { expect, test } from 'vitest'

import { layOut } from './flow'

test('every edge goes right, and an input sits next to its reader', () => {
  const nodes = layOut([
    { name: 'find', reads: ['clients', 'register'], writes: ['matches'] },
    { name: 'index', reads: ['deaths'], writes: ['register'] },
  ])
  const columns = Object.fromEntries(nodes.map(({ name, column }) => [name, column]))
  expect(columns).toEqual({ deaths: 0, index: 1, register: 2, clients: 2, find: 3, matches: 4 })
})

test('cycles end, and no two nodes share a place', () => {
  const nodes = layOut([
    { name: 'a', reads: ['a', 'b'], writes: ['a'] },
    { name: 'b', reads: ['a'], writes: ['b', 'c'] },
  ])
  expect(new Set(nodes.map(({ column, row }) => `${column} ${row}`)).size).toBe(5)
  expect(nodes.every(({ column, row }) => column >= 0 && row >= 0)).toBe(true)
})
