-- Uses the tour as a person would, and prints what Neovim showed as JSON.

local seen = {}

local function await(name, look)
  assert(vim.wait(60000, function()
    seen[name] = look()
    return seen[name] ~= nil
  end, 20), "nothing came of " .. name)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function text_of_new_window()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    local buffer = vim.api.nvim_win_get_buf(window)
    if vim.bo[buffer].buftype == "nofile" then
      local text = text_of(buffer)
      vim.api.nvim_win_close(window, true)
      return text
    end
  end
end

local function await_edit(name)
  local before = text_of(0)
  await(name, function()
    return text_of(0) ~= before and text_of(0) or nil
  end)
end

vim.cmd.edit("tour.mlir")
await("hint", function()
  for _, found in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
    if found.inlay_hint.label:match("^copy") then
      return found.inlay_hint.label
    end
  end
end)
await("diagnostic", function()
  return (vim.diagnostic.get(0)[1] or {}).code
end)

vim.fn.search([[= \zslinalg.matmul]])
vim.lsp.buf.hover()
await("hover", text_of_new_window)

vim.cmd.Bufferized()
await("bufferized", text_of_new_window)

vim.lsp.buf.code_action({
  context = { only = { "quickfix.removeCopy" } },
  filter = function(action)
    return action.title:match("its own linalg.fill")
  end,
  apply = true,
})
await_edit("fixed")

vim.fn.search([[%\zsba =]])
vim.lsp.buf.rename("%second")
await_edit("renamed")

io.stdout:write(vim.json.encode(seen))
vim.cmd("qall!")
