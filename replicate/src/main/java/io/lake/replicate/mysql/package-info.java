/** MySQL, through its binary log. */
@NullMarked
package io.lake.replicate.mysql;

import org.jspecify.annotations.NullMarked;
