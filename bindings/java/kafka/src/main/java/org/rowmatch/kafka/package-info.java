/** Decides the records of a Kafka Streams topology, with rules that can change while it runs. */
package org.rowmatch.kafka;
