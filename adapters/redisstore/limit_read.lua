-- Decides a batch of calls under one policy, in order, at one instant. However many
-- calls name a key, it is read once and written at most once. The script is this file,
-- limit_former.lua, limit_fast.lua, limit_change.lua and limit.lua, joined in that order.
-- Read limit.lua next.
--
-- KEYS     for each call, one key for each rule
-- ARGV[1]  the operation and the number of rules, a byte each; then
--          for each rule: its algorithm as a byte, four constants and its pace; then
--          for each of KEYS: the price, as a whole number and a fraction, and the cost; then
--          what limit_former.lua needs
-- Returns  for each of KEYS: 1 if the rule had room or else 0, and three numbers. If those
--          are in terms of another pace than the rule's, 2 is added and that pace follows.
--
-- Other numbers are sent and stored as little-endian doubles, and times are microseconds.
-- limit_rule.go keeps every number whole and below 2^53, so the arithmetic is exact.
--
-- A key holds the time of its last charge, its algorithm's state (a time and an amount),
-- the pace of the limit that wrote them and, for a sliding window, a log. A pace is three
-- numbers that say how soon spent units come back.
local pack, unpackAt = struct.pack, struct.unpack
local RULE_BYTES, PRICE_BYTES, STATE_BYTES = 57, 24, 48
local TAKE, REFUND = 0, 2 -- and 1 is a peek
local TOKEN_BUCKET, SLIDING_WINDOW = 0, 1 -- as ratelimit numbers them

-- How to print a time in milliseconds. %d is quicker, but takes only a C long.
local MILLIS_FORMAT = struct.size('l') >= 8 and '%d' or '%.0f'

local keys, packed = KEYS, ARGV[1]
local operation, ruleCount = packed:byte(1, 2)
local rulesAt = 3
local pricesAt = rulesAt + ruleCount * RULE_BYTES

local time = redis.call('TIME')
local clock = time[1] * 1e6 + time[2]
local stored = redis.call('MGET', unpack(keys))

