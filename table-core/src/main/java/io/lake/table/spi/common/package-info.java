/** Messages, and the threads that all tables of a process share. */
@NullMarked
package io.lake.table.spi.common;

import org.jspecify.annotations.NullMarked;
