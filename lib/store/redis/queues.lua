-- Runs one batch of a session's operations, atomically. Beside server.lua's zklock:state it keeps:
--
--   zklock:sessions         sorted set of session ids, by expiry in Unix milliseconds
--   zklock:session:ID       hash: "generation" of its connection; each entry's LABEL -> SINCE:INFO
--   zklock:queue:NAME       sorted set of KEY:RANK:KIND:ENTRY_ID:SESSION_ID, by KEY
--   zklock:names            hash: the NAME of each queue that has entries -> its last KEY
--   zklock:watchers:LABEL   set of the sessions to tell when the entry leaves
--   zklock:watching:ID      set of the LABELs that the session watches
--   zklock:value:NAME       hash: "version" and "data"
--
-- An entry's KEY is also its order, and its LABEL is KEY:NAME. Nothing has a time to live, which
-- would let Redis evict it. Instead, renewals and watches end the sessions whose time is up.
--
-- ARGV is the stem of the channels, the session and its generation, then four for each operation.
-- The reply is the replicas to wait for, the milliseconds until grants may be made, then one result
-- for each operation.
--
-- luacheck: read globals redis ARGV

local STATE, SESSIONS, NAMES = 'zklock:state', 'zklock:sessions', 'zklock:names'
local SESSION, QUEUE, VALUE = 'zklock:session:', 'zklock:queue:', 'zklock:value:'
local WATCHERS, WATCHING = 'zklock:watchers:', 'zklock:watching:'
local LABEL = '^(%d+):(.*)'
local PATROL = 1000 -- entries that one count looks for

local call = redis.call
local channels, me, generation = ARGV[1], ARGV[2], ARGV[3]

local grants_from, replicas, values, last_rank =
    unpack(call('HMGET', STATE, 'grants_from', 'replicas', 'values', 'rank'))
if not grants_from then
    return redis.error_reply('STALE Redis has lost its data')
end

local time = call('TIME')
local now_us = time[1] * 1000000 + time[2]
local now_ms = math.floor(now_us / 1000)

-- Lua's own conversion rounds to 14 digits.
local function digits(number)
    return string.format('%.0f', number)
end

-- == Entries and sessions ==

-- A session without time gets no notice and no result. After a loss all sessions expire early,
-- while their holders still hold, and the end of one must not admit another's waiter.
local function has_time(session)
    return (tonumber(call('ZSCORE', SESSIONS, session)) or 0) > now_ms
end

local function session_of(entry)
    return entry:match('(%x+)$', -32)
end

-- Gives an entry and its session. A key that a user typed may be anything.
local function find(name, key)
    local entry = key:find('^%d+$') and #key < 20 and
        call('ZRANGEBYSCORE', QUEUE .. name, key, key)[1]
    if entry and entry:sub(1, #key + 1) == key .. ':' then
        return entry, session_of(entry)
    end
end

-- If the ACL forbids this, polls will tell.
local function tell(session, notice)
    if has_time(session) then
        redis.pcall('PUBLISH', channels .. session, notice)
    end
end

-- A NUL after the label tells the heir that nothing is left ahead of it, which spares it a list.
local function wake_watchers(label, heir)
    for _, session in ipairs(call('SMEMBERS', WATCHERS .. label)) do
        call('SREM', WATCHERS .. label, session)
        call('SREM', WATCHING .. session, label)
        tell(session, session == heir and label .. '\0' or label)
    end
end

-- Gives the entry's session, if it was there. Also clears up after an entry of the given session's
-- whose queue was deleted by hand.
local function remove(name, key, session)
    local label = key .. ':' .. name
    local entry, owner = find(name, key)
    if entry then
        call('ZREM', QUEUE .. name, entry)
    end
    local first, first_key = unpack(call('ZRANGE', QUEUE .. name, 0, 0, 'WITHSCORES'))
    if not first then
        call('HDEL', NAMES, name)
    end
    call('HDEL', SESSION .. (owner or session), label)
    local was_first = entry and first and tonumber(first_key) > tonumber(key)
    wake_watchers(label, was_first and session_of(first))
    return owner
end

local function end_session(session)
    for _, label in ipairs(call('SMEMBERS', WATCHING .. session)) do
        call('SREM', WATCHERS .. label, session)
    end
    for _, label in ipairs(call('HKEYS', SESSION .. session)) do
        local key, name = label:match(LABEL)
        if key then
            remove(name, key, session)
        end
    end
    call('DEL', SESSION .. session, WATCHING .. session)
    call('ZREM', SESSIONS, session)
end

-- == Operations: each takes a name, a word and data ==

local operations = {}

-- From here on, whatever an earlier connection still has under way is refused. A full Redis lets
-- a script write once it has removed something, so holders can still renew.
function operations.open(_, lease_ms)
    call('ZREM', SESSIONS, me)
    call('ZADD', SESSIONS, digits(now_ms + lease_ms + 1), me)
    call('HSET', SESSION .. me, 'generation', generation)
    for _, session in ipairs(call('ZRANGEBYSCORE', SESSIONS, '-inf', digits(now_ms))) do
        end_session(session)
    end
    return 1
end

operations.renew = operations.open

function operations.close()
    end_session(me)
    return 1
end

-- A new queue counts from the rank, so no key of an earlier one ever comes back.
function operations.append(name, kind_and_id, info)
    last_rank = math.max((last_rank or 0) + 1, now_us)
    local rank = digits(last_rank)
    local written = redis.pcall('HSET', STATE, 'rank', rank)
    if type(written) == 'table' then
        return written
    end
    local last_key = call('HGET', NAMES, name)
    local key = last_key and digits(last_key + 1) or rank
    local entry = key .. ':' .. rank .. ':' .. kind_and_id .. ':' .. me
    call('HSET', SESSION .. me, key .. ':' .. name, digits(now_ms) .. ':' .. info)
    call('HSET', NAMES, name, key)
    call('ZADD', QUEUE .. name, key, entry)
    return {entry}
end

function operations.list(name)
    return call('ZRANGE', QUEUE .. name, '0', '-1')
end

function operations.inspect(name)
    local entries = operations.list(name)
    for i, entry in ipairs(entries) do
        local key, owner = entry:match('^(%d+):.*:(%x+)$')
        entries[i] = entry .. ':' .. (call('HGET', SESSION .. owner, key .. ':' .. name) or '0:')
    end
    return entries
end

function operations.remove(name, key)
    local owner = remove(name, key, me)
    if owner and owner ~= me then
        tell(owner, key .. ':' .. name)
    end
    return owner and 1 or 0
end

-- Tells whether the entry is there, and if so asks for a message when it leaves.
function operations.watch(name, key)
    local label = key .. ':' .. name
    local entry, owner = find(name, key)
    if entry and has_time(owner) then
        redis.pcall('SADD', WATCHING .. me, label) -- if Redis is full, polls will tell
        redis.pcall('SADD', WATCHERS .. label, me)
        return 1
    end
    if entry then
        remove(name, key, owner)
        end_session(owner)
    end
    return 0
end

-- Gives the number of the session's entries, and the next cursor. A queue that was deleted by hand
-- would not show in that number, so each call first looks for some of them in their queues.
function operations.count(_, cursor)
    local next_cursor, fields = unpack(call('HSCAN', SESSION .. me, cursor, 'COUNT', PATROL))
    for i = 1, #fields, 2 do
        local key, name = fields[i]:match(LABEL)
        if key and call('ZCOUNT', QUEUE .. name, key, key) == 0 then
            remove(name, key, me)
        end
    end
    return {call('HLEN', SESSION .. me) - 1, tonumber(next_cursor)}
end

function operations.roll()
    return call('HKEYS', SESSION .. me)
end

function operations.names(prefix)
    local names = {}
    for _, name in ipairs(call('HKEYS', NAMES)) do
        if name:sub(1, #prefix) == prefix then
            names[#names + 1] = name
        end
    end
    return names
end

local function suspect_values()
    return values == 'suspect' and redis.error_reply('UNSAFE Redis may have lost values in a ' ..
        'restart, flush or failover: check them, then run "zklock init"')
end

function operations.get(name)
    local value = call('HMGET', VALUE .. name, 'version', 'data')
    return suspect_values() or {tonumber(value[1]) or 0, value[2] or ''}
end

function operations.put(name, version, data)
    if values == 'suspect' or version ~= (call('HGET', VALUE .. name, 'version') or '0') then
        return suspect_values() or 0
    end
    local written = redis.pcall('HSET', VALUE .. name, 'version', digits(version + 1), 'data', data)
    return type(written) == 'table' and written or 1
end

-- == The batch ==

local current = call('HGET', SESSION .. me, 'generation')
if ARGV[4] ~= 'open' and not (current and has_time(me)) then
    end_session(me)
    return redis.error_reply('EXPIRED the session has ended')
end
if current and tonumber(current) > tonumber(generation) then
    return redis.error_reply('STALE a later connection has taken over the session')
end

local reply = {tonumber(replicas), math.max(grants_from - now_ms, 0)}
for i = 4, #ARGV, 4 do
    reply[#reply + 1] = operations[ARGV[i]](ARGV[i + 1], ARGV[i + 2], ARGV[i + 3])
end
return reply
