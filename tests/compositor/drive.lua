-- Does in Neovim what a person would, and prints what it saw as JSON.

local function wait(what, condition)
  local came = vim.wait(60000, condition, 20)
  assert(came, 'gave up waiting for ' .. what .. ': ' .. vim.inspect(vim.diagnostic.get()))
end

local function sources()
  local seen = {}
  for _, found in ipairs(vim.diagnostic.get(0, { severity = { min = vim.diagnostic.severity.WARN } })) do
    seen[found.source:lower()] = found.code
  end
  return seen
end

local function run()
  local saw = {}
  vim.cmd.edit('use.py')
  wait('three sources', function() return vim.tbl_count(sources()) == 3 end)
  saw.findings = sources()
  saw.clients = vim.tbl_map(function(client) return client.name end, vim.lsp.get_clients())

  vim.api.nvim_buf_set_lines(0, -1, -1, false, { 'lib.tot' })
  vim.api.nvim_win_set_cursor(0, { vim.fn.line('$'), 6 })
  local here = vim.lsp.util.make_position_params(0, 'utf-16')
  local _, reply = next(vim.lsp.buf_request_sync(0, 'textDocument/completion', here, 60000))
  saw.completions = vim.tbl_map(function(item) return item.label end, reply.result.items)

  vim.fn.search('total(', 'w')
  vim.lsp.buf.definition()
  wait('the jump', function() return vim.fn.expand('%:t') ~= 'use.py' end)
  saw.jumped = { vim.fn.expand('%:t'), vim.api.nvim_get_current_line() }

  vim.cmd.edit('max://gate')
  saw.gate = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), '\n')
  return saw
end

vim.schedule(function()
  local worked, saw = xpcall(run, debug.traceback)
  io.stdout:write(vim.json.encode(saw))
  vim.cmd(worked and 'qall!' or 'cquit')
end)
