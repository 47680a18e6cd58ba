/**
 * The command that keeps a warehouse equal to a database: its checks, its job and its verification.
 */
@NullMarked
package io.lake.replicate;

import org.jspecify.annotations.NullMarked;
