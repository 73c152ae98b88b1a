/* Settings of the whole process: signals, limits, and how it dies. */
#pragma once

void prepare_process(void);
