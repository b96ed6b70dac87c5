-- lua-language-server runs this as its `--configpath`, before it reads the project.
--
-- Left alone, it watches files by itself, so it may hear of a change after the question. Its checks
-- overlap and then skip each other's steps, and it says nothing of a clean file. So this makes it
-- take changes from the client, and check only when asked. If any of it fails, no pull is answered.

local await = require 'await'
local diagnostic = require 'provider.diagnostic'
local files = require 'files'
local filewatch = require 'filewatch'
local proto = require 'proto.proto'
local uris = require 'file-uri'
local utility = require 'utility'
local workspace = require 'workspace'

if diagnostic.isAskedByLspgate then return {} end
diagnostic.isAskedByLspgate = true

local function nothing() end
diagnostic.doDiagnostic, diagnostic.diagnosticsScope = nothing, nothing
filewatch.watch = function() return nothing end

local function reread(given)
    local uri = files.getRealUri(given)
    workspace.awaitReady(uri)
    if files.isOpen(uri) or not files.isLua(uri) then return end
    local text, known = utility.loadFile(uris.decode(uri)), files.exists(uri)
    if not text then
        files.remove(uri)
    elseif known or not workspace.isIgnored(uri) then
        files.setText(uri, text, false)
        files.compileState(uri)
        if not known then files.addRef(uri) end
    end
end

proto.on('workspace/didChangeWatchedFiles', function(params)
    for _, event in ipairs(params.changes) do reread(event.uri) end
end)

-- The globals of a changed file are gone until it is parsed.
local change = proto.ability['textDocument/didChange']
proto.on('textDocument/didChange', function(params)
    change(params)
    local uri = files.getRealUri(params.textDocument.uri)
    workspace.awaitReady(uri)
    files.compileState(uri)
end)

local close = proto.ability['textDocument/didClose']
proto.on('textDocument/didClose', function(params)
    close(params)
    reread(params.textDocument.uri) -- Or it keeps the unsaved text.
end)

proto.on('textDocument/diagnostic', function(params)
    local uri = files.getRealUri(params.textDocument.uri)
    workspace.awaitReady(uri)
    await.setPriority(1) -- Nothing else runs until it is done.
    diagnostic.cache[uri] = false -- Then only a file that it passes over gives a second `false`.
    local items, unchanged = diagnostic.pullDiagnostic(uri, false)
    diagnostic.cache[uri] = nil
    local report = { kind = 'full', items = items or {} }
    for _, item in ipairs(report.items) do item.source = nil end -- It is a translated phrase.
    if unchanged == false then
        local message = "The project's .luarc.json keeps lua-language-server from checking this file."
        report['lspgate/noVerdict'] = { message = message, outsideProject = true }
    end
    return report
end)

return {}
