// What startup.c gives the program. On a device, this might be a UART.
#pragma once

void print(const char* text);
