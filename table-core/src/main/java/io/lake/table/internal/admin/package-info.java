/** Checks of a table, and undoing its commits. */
@NullMarked
package io.lake.table.internal.admin;

import org.jspecify.annotations.NullMarked;
