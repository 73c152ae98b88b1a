/* Distributions strip the Lua program, but the static library keeps its symbols. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>

int main(int argc, char **argv)
{
	lua_State *lua = luaL_newstate();

	if (argc != 3)
		return 2;
	luaL_openlibs(lua);
	lua_newtable(lua);
	lua_pushstring(lua, argv[2]);
	lua_seti(lua, -2, 1);
	lua_setglobal(lua, "arg");
	return luaL_dofile(lua, argv[1]);
}
