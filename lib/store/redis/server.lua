-- Judges whether this server can keep locks, and whether it may have forgotten some. A client runs
-- it on connecting and before each renewal. It keeps its findings in one hash:
--
--   zklock:state   format       the version of everything stored under zklock:
--                  born         when the hash was made, which is also the script's reply
--                  run          the run_id of the server process that last served the locks
--                  promotion    its master_replid2, which changes when a replica is promoted
--                  grants_from  Unix time in milliseconds before which nothing may be granted
--                  replicas     the most replicas ever seen; that many acknowledge each write
--                  values       "new" at first use, "suspect" after a loss, "accepted" after init
--                  rank         the last rank that queues.lua gave out
--
-- luacheck: read globals redis ARGV

local FORMAT = '1'
local STATE, SESSIONS = 'zklock:state', 'zklock:sessions'

local hold_off_ms = tonumber(ARGV[1])
local channels = ARGV[2] -- how the channel of every session in this database starts
local remembered = ARGV[3] ~= '' and ARGV[3] -- the last reply to this client
local init = ARGV[4] == '1'

local info = redis.call('INFO', 'server') .. redis.call('INFO', 'replication') ..
    redis.call('INFO', 'memory')

local function field(name, text)
    return (text or info):match('\n' .. name .. ':([^\r]*)') or ''
end

local function unsafe(why)
    return redis.error_reply('UNSAFE ' .. why)
end

-- Tells first use from a loss of everything, when there is no state.
local function was_emptied()
    local commands = redis.call('INFO', 'commandstats')
    for _, command in ipairs({'flushall', 'flushdb', 'swapdb', 'config|resetstat'}) do
        if commands:find('cmdstat_' .. command .. ':calls=[1-9]') then
            return true
        end
    end
    return remembered or redis.call('EXISTS', SESSIONS) == 1 or
        redis.pcall('PUBSUB', 'CHANNELS', channels .. '*')[1] ~= nil
end

if field('role') ~= 'master' then
    return unsafe('this Redis is a replica: connect to its primary, or run REPLICAOF NO ONE')
end
-- No key of ours has a time to live, so the volatile policies leave them alone.
local policy = field('maxmemory_policy')
if field('maxmemory') ~= '0' and policy:find('^allkeys') then
    return unsafe('this Redis may evict locks: change maxmemory-policy from ' .. policy ..
        ' to noeviction or a volatile one')
end

local format, born, run, promotion, grants_from, replicas, values = unpack(redis.call(
    'HMGET', STATE, 'format', 'born', 'run', 'promotion', 'grants_from', 'replicas', 'values'))
if format and format ~= FORMAT then
    return redis.error_reply('MISMATCH the locks in this Redis are stored in format ' .. format ..
        ', and this libzklock knows format ' .. FORMAT .. ': upgrade it')
end

local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)
local _, online = info:gsub('state=online', '')
local promoted = field('master_replid2'):find('[^0]') and field('master_replid2') ~= promotion
grants_from, replicas = tonumber(grants_from) or 0, tonumber(replicas) or 0
born = born or time[1] .. '.' .. time[2]

-- A newcomer may have taken an emptied server for a new one, where this client knows better.
local mistaken = values == 'new' and remembered and remembered ~= born
if mistaken then
    values = 'suspect'
end

if run ~= field('run_id') or promoted then
    -- A restart can be dated. A promotion or a flush may have been a moment ago.
    local undated = promoted or (not format and was_emptied())
    local since_ms = undated and 0 or field('uptime_in_seconds') * 1000
    grants_from = math.max(grants_from, now_ms - since_ms + hold_off_ms)
    -- Only a lone server that came back from its own log is sure to have every value.
    local logged = replicas == 0 and field('aof_enabled', redis.call('INFO', 'persistence')) == '1'
    if undated or (format and not logged) then
        values = 'suspect'
    end
    -- Sessions that came through may have lost entries, so they all expire.
    redis.call('ZUNIONSTORE', SESSIONS, 1, SESSIONS, 'WEIGHTS', 0)
elseif not (init or mistaken) and online <= replicas and grants_from <= now_ms + hold_off_ms then
    return redis.status_reply(born)
end

if init then
    grants_from, replicas, values = 0, 0, 'accepted'
end
redis.call('HSET', STATE, 'format', FORMAT, 'born', born, 'run', field('run_id'),
    'promotion', field('master_replid2'),
    'grants_from', string.format('%.0f', math.min(grants_from, now_ms + hold_off_ms)),
    'replicas', math.max(replicas, online), 'values', values or 'new')
return redis.status_reply(born)
