/** Rewrites that make base files: compactions, merges of hidden logs, and overwrites. */
@NullMarked
package io.lake.table.internal.compact;

import org.jspecify.annotations.NullMarked;
