"""Writes the same readings into the given folder, as two libraries make workbooks."""
import sys
from datetime import datetime, timedelta

import openpyxl
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

folder = sys.argv[1]
header = ["time", "CO2 (ppm)", "Temp (°C)", "RH", "motion"]
rows = [(datetime(2024, 3, 13) + timedelta(minutes=5 * i), 400 + i, None if i % 7 == 3 else round(20 + i / 1000, 3), 40 + i % 20, i % 3 == 0) for i in range(576)]

with open(f"{folder}/clean.csv", "w", encoding="utf-8") as out:
    for row in [header] + rows:
        print(*("" if value is None else value for value in row), sep=",", file=out)

for name, options in {"shared": {}, "inline": {"constant_memory": True}, "1904": {"date_1904": True}}.items():
    with xlsxwriter.Workbook(f"{folder}/xlsxwriter-{name}.xlsx", options) as book:
        day, clock, percent = (book.add_format({"num_format": code}) for code in (14, "h:mm AM/PM", "0%"))
        book.add_worksheet("About").write_row(0, 0, ["Exported by", "Ada"])
        sheet = book.add_worksheet("Trend")
        sheet.merge_range("B1:E1", "Lab, first floor", book.add_format())
        sheet.write_row(2, 1, ["Date"] + header)
        for i, (time, co2, temp, humidity, motion) in enumerate(rows, 3):
            sheet.write_datetime(i, 1, time.date(), day)
            sheet.write_datetime(i, 2, time.time(), clock)
            sheet.write_formula(i, 3, f"={co2}*1", None, co2)
            sheet.write(i, 4, temp)
            sheet.write(i, 5, humidity / 100, percent)
            sheet.write(i, 6, motion)
        chart = book.add_chart({"type": "line"})
        chart.add_series({"values": "=Trend!$D$4:$D$99"})
        book.add_chartsheet("Chart").set_chart(chart)
        old = book.add_worksheet("Old")
        old.write_row(0, 0, ["time", "co2"])
        old.write_row(1, 0, ["2024-03-13 00:00", 9999])
        old.hide()

for name in ["plain", "1904", "iso", "streamed"]:
    book = openpyxl.Workbook(write_only=name == "streamed", iso_dates=name == "iso")
    if name == "1904":
        book.epoch = CALENDAR_MAC_1904
    for part in (rows[:288], rows[288:]):
        sheet = book.create_sheet(part[0][0].strftime("%d %b"))
        sheet.append(header + ["twice"])
        for row in part:
            sheet.append(row + ("=B2*2",))
    book.save(f"{folder}/openpyxl-{name}.xlsx")
