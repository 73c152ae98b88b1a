/* Loading several inputs, in the ways that no command line reaches. */
#include "analyzer/ingest/load/load.h"
#include "tests/unit/unit.h"

TEST(an_error_keeps_its_advice_beside_other_inputs)
{
	const char *const paths[] = { "testdata/wordfreq.data", "testdata/wordfreq.data" };
	const struct load_request request = {
		.timing = TIMING_SPANS,
		.jobs = 1,
		.selection = &(struct selection){ 0 },
		.symbols = &(struct symbol_options){ .symfs = "testdata/root",
						     .build_id_cache = "testdata/root" },
	};
	AUTO_LOADED struct loaded loaded = { 0 };
	struct error *error = load_profile(&request, paths, COUNT_OF(paths), &loaded);

	assert_non_null(error);
	assert_non_null(strstr(error->advice ?: "", "Pair any two events"));
	assert_fails_with(error, "testdata/wordfreq.data: it has no events that begin and end; "
				 "--keep-going leaves such inputs out");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_error_keeps_its_advice_beside_other_inputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
